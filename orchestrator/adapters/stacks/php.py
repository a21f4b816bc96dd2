"""PHP projects that use Composer, Laravel among them."""

from pathlib import Path

from orchestrator.adapters.stacks.manifests import read, table

MANIFESTS = ("composer.json",)


def checks(folder: Path, root: Path) -> list[str]:
    composer = read(folder / "composer.json")
    needs = table(composer, "require") | table(composer, "require-dev")
    found = []
    if any("stan" in name for name in needs) and any(folder.glob("phpstan*.neon*")):
        found.append("vendor/bin/phpstan analyse")
    if "test" in table(composer, "scripts"):
        found.append("composer test")
    elif "pestphp/pest" in needs:
        found.append("vendor/bin/pest")
    elif composer and any(folder.glob("phpunit*.xml*")):
        is_symfony = "phpunit/phpunit" not in needs and (folder / "bin/phpunit").is_file()
        found.append("php bin/phpunit" if is_symfony else "vendor/bin/phpunit")
    elif "phpunit/phpunit" in needs and (folder / "tests").is_dir():
        found.append("vendor/bin/phpunit tests")
    return found


def setup(folder: Path, root: Path, words: set[str]) -> list[str]:
    if not (folder / "composer.json").is_file():
        return []
    is_laravel = (folder / "artisan").is_file() and (folder / ".env.example").is_file()
    laravel = ["cp .env.example .env", "php artisan key:generate"] if is_laravel else []
    return ["composer install --no-interaction", *laravel]
