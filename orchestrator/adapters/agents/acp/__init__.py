"""Agents that speak the Agent Client Protocol (ACP): JSON-RPC over their stdin and stdout."""
