"""Outside programs and services, each kind behind one small interface."""
