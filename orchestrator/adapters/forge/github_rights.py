"""Finds out what GitHub would refuse, by requests that change nothing."""

from contextlib import suppress
from urllib.parse import quote

from github import GithubException

from orchestrator.adapters.forge.github_api import GitHubApi, is_refusal
from orchestrator.adapters.forge.protocol import BranchRule


class GitHubRights:
    def __init__(self, api: GitHubApi, own: GitHubApi) -> None:
        """`api` is the repository with the pull requests, and `own` the one with our branches."""
        self._api, self._own = api, own

    def rehearse_opening(self, base: str) -> None:
        """No endpoint tells a token's rights. But a pull request from a branch into itself is
        never valid, and only a token that may open one gets as far as being told so."""
        with self._api.explained():
            try:
                self._api.request("POST", "pulls", base=base, head=base, title="Rehearsal")
            except GithubException as error:
                said = str(error).lower()
                if error.status != 422 or "not all refs are readable" in said or "permit" in said:
                    raise

    def rules_on(self, branch: str) -> set[BranchRule]:
        api = self._own
        with api.explained(), suppress(GithubException):
            rules = api.optional_pages(f"rules/branches/{quote(branch, safe='')}") or []
            return {
                BranchRule(rule["type"])
                for rule in rules
                if rule["type"] in list(BranchRule) and self._binds_us(rule["ruleset_id"])
            }
        return set()

    def _binds_us(self, ruleset: int) -> bool:
        described = self._own.request("GET", f"rulesets/{ruleset}")[1]
        return described.get("current_user_can_bypass") in ("never", "pull_requests_only")

    def workflow_may_open(self, secret: str) -> bool | None:
        """Only an administrator may read the setting, so an Actions job cannot ask for itself."""
        api = self._own
        with api.explained():
            try:
                settings = api.request("GET", "actions/permissions/workflow")[1]
                if api is self._api and settings["can_approve_pull_request_reviews"]:
                    return True
                secrets = list(api.pages("actions/secrets", "secrets"))
            except GithubException as error:
                if is_refusal(error):
                    return None
                raise
            secrets += api.optional_pages("actions/organization-secrets", "secrets") or []
        return any(item["name"] == secret for item in secrets)
