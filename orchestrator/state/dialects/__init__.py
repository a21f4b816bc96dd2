"""The many ways in which people and agents write prd.json. `docs/plans.md` has examples."""
