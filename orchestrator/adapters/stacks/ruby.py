"""Ruby projects, Rails among them."""

from pathlib import Path

from orchestrator.adapters.stacks.manifests import text_of

MANIFESTS = ("Gemfile",)
_PROGRAMS = {"bundle", "rails", "rake", "rspec", "ruby", "rubocop", "standardrb", "brakeman"}


def checks(folder: Path, root: Path) -> list[str]:
    if not (gems := text_of(folder / "Gemfile")):
        return []
    gems += text_of(folder / "Gemfile.lock")
    found = []
    if "standard" in gems and (folder / ".standard.yml").is_file():
        found.append("bundle exec standardrb")
    elif "rubocop" in gems and (folder / ".rubocop.yml").is_file():
        found.append("bundle exec rubocop")
    if any(folder.glob("spec/**/*_spec.rb")):
        found.append("bundle exec rspec")
    if any(folder.glob("test/**/*_test.rb")) or any(folder.glob("test/**/test_*.rb")):
        is_rails = (folder / "bin/rails").is_file()
        found.append("bundle exec rails test" if is_rails else "bundle exec rake test")
    return found


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    """Many a Gemfile only builds a website. Without a path, gems go to the whole machine."""
    is_used = (folder / "Gemfile").is_file() and _PROGRAMS & words
    return ["bundle config set --local path vendor/bundle && bundle install"] if is_used else []
