"""Two products from one starter, with a scripted agent."""

import sys

from support.repo import task

RULE = "---\nname: {0}\ndescription: Paint like {0}.\nkind: rule\n---\n\nPaint like {0}.\n"


def store_things(repo, name, folder):
    (folder / "rule.md").write_text(RULE.format(name))
    (folder / "notes.md").write_text(f"Lesson: paint as {name} does")
    repo.compound("skills", "propose", "rule.md", "--approved", "--project", cwd=folder)
    repo.compound("memory", "sync", "notes.md", cwd=folder)
    (folder / "notes.md").unlink()


def known(repo, folder, **env):
    rules = repo.compound("skills", "context", "--json", cwd=folder, **env).json["rules"]
    hits = repo.compound("memory", "search", "paint", "--json", cwd=folder, **env).json
    return [rule["name"] for rule in rules], [hit["text"].split()[-2] for hit in hits]


def test_each_product_keeps_its_own_and_shares_nothing(repo):
    starter, blog = repo.add_remote(), repo.base / "blog"
    repo.git("clone", "-q", str(starter), str(blog))
    store_things(repo, "shop", repo.root)
    assert known(repo, blog) == (["shop"], ["shop"]), "so far they are two clones of one project"
    repo.git("remote", "set-url", "origin", "https://forge.invalid/acme/blog", cwd=blog)
    assert known(repo, blog) == ([], [])
    store_things(repo, "blog", blog)
    repo.git("remote", "set-url", "origin", "https://forge.invalid/acme/journal", cwd=blog)
    for _ in range(2):
        assert known(repo, repo.root) == (["shop"], ["shop"])
        assert known(repo, blog) == (["blog"], ["blog"])
        repo.compound("memory", "rebuild")

    laptop = {"COMPOUNDED_HOME": str(repo.base / "laptop")}
    repo.compound("skills", "export", str(archive := repo.base / "skills.tar.gz"))
    repo.compound("skills", "import", str(archive), "--keep-trust", **laptop)
    repo.git("clone", "-q", str(starter), str(fresh := repo.base / "fresh"))
    assert [known(repo, folder, **laptop)[0] for folder in (fresh, blog)] == [["shop"], ["blog"]]


def test_an_agents_tree_is_its_project(repo):
    repo.add_remote()
    store_things(repo, "shop", repo.root)
    repo.install("compound", sys.prefix + "/bin/compound")
    repo.plan(task("A"))
    repo.script("A", "compound skills show shop --load > shown")
    repo.compound("loop")
    assert "Paint like shop." in repo.show("shown")
