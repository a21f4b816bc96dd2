"""From a priority to a PRD, and from the PRD to prd.json."""
