taken_at: 1798580873.4173605
repositories:
  my project: |+
    blob
    mark :1
    data 28
    __pycache__/
    build/
    *.local

    blob
    mark :2
    data 32
    def add(a, b):
        return a + b

    blob
    mark :3
    data 137
    {"tool": "command", "qualityChecks": ["python3 -m unittest -q"], "setupCommands": [], "agentCommand": "scripted-agent", "maxAttempts": 2}
    blob
    mark :4
    data 0

    blob
    mark :5
    data 137
    import unittest

    from calc import add


    class AddTest(unittest.TestCase):
        def test_add(self):
            self.assertEqual(add(2, 3), 5)

    reset refs/heads/main
    commit refs/heads/main
    mark :6
    author Test User <user@example.com> 1798580872 +0000
    committer Test User <user@example.com> 1798580872 +0000
    data 19
    Work of the user's
    M 100644 :1 .gitignore
    M 100644 :2 calc.py
    M 100644 :3 compound.config.json
    M 100644 :4 tests/__init__.py
    M 100644 :5 tests/test_calc.py

pull_requests: null
files:
  home/.local/state/compound/sessions/stored.json:
    modified: 1798580873.3965504
    mode: '600'
    text: '{"version": 1, "goal": {"prompt": "Write DONE", "promise": "COMPLETE", "limit": 9, "checks": [{"command": "test -f DONE", "required": true, "failed_before": true, "tests_failed_before": [], "status_before": 1}, {"command": "python3 -m unittest -q", "required": false, "failed_before": false, "tests_failed_before": [], "status_before": null}], "guards_tests": true}, "project": "@BASE@/my project", "checks_root": "@BASE@/my project", "started_at": "2026-12-29T21:47:52Z", "progress": {"iteration": 3, "idle_turns": 0, "turns_without_tools": 0, "explained": {}, "explanation": ""}, "phase": "running", "protected_paths": [], "check_seconds": 1200, "turn_id": "p1", "transcript_read_to": 210, "fingerprint": "", "awaited_tasks": [], "ignored_tasks": []}'
  home/.local/state/compound/sessions/stored.lock:
    modified: 1798580873.3895667
    mode: '644'
    text: |-
      d42eb9478c4de4988338170488aa093d529e1d3db56981ea948007c95553289b
      ('@SOURCE@/orchestrator/session/dispatch.py', '@SOURCE@')
  home/.local/state/compound/sessions/stored.tests:
    modified: 1798580872.9500859
    mode: '600'
    text: '{"compound.config.json": {"whole": "416a62b7c27970e104ad3290371310f42128de49180630d2f0c7d123f200aa18"}, "tests/__init__.py": {"lines": "", "mutes": 0}, "tests/test_calc.py": {"lines": "7025157d 8c62ef08 ad8e4a4c", "mutes": 0}}'
  my project/.claude/compounder-stored.local.md:
    modified: 1798580873.3976116
    mode: '600'
    text: |
      ---
      active: true
      iteration: 3
      max_iterations: 9
      completion_promise: "COMPLETE"
      session_id: "stored"
      started_at: "2026-12-29T21:47:52Z"
      format: 1
      ---

      Write DONE
  my project/.git/HEAD:
    modified: 1798580872.5669453
    mode: '644'
    text: |
      ref: refs/heads/main
  my project/.git/config:
    modified: 1798580872.5748162
    mode: '644'
    text: |
      [core]
      	repositoryformatversion = 0
      	filemode = true
      	bare = false
      	logallrefupdates = true
      [user]
      	name = Test User
      	email = user@example.com
  my project/.git/info/exclude:
    modified: 1798580872.9500859
    mode: '644'
    text: |
      # git ls-files --others --exclude-from=.git/info/exclude
      # Lines that start with '#' are comments.
      # For a project mostly in C, the following would be a good set of
      # exclude patterns (uncomment them if you want to use them):
      # *.[oa]
      # *~
      **/.claude/compounder-*.local.md*
  my project/.gitignore:
    modified: 1798580872.5764365
    mode: '644'
    text: |
      __pycache__/
      build/
      *.local
  my project/calc.py:
    modified: 1798580872.576195
    mode: '644'
    text: |
      def add(a, b):
          return a + b
  my project/compound.config.json:
    modified: 1798580872.591317
    mode: '644'
    text: '{"tool": "command", "qualityChecks": ["python3 -m unittest -q"], "setupCommands": [], "agentCommand": "scripted-agent", "maxAttempts": 2}'
  my project/tests/__init__.py:
    modified: 1798580872.576195
    mode: '644'
    text: ''
  my project/tests/test_calc.py:
    modified: 1798580872.5763528
    mode: '644'
    text: |
      import unittest

      from calc import add


      class AddTest(unittest.TestCase):
          def test_add(self):
              self.assertEqual(add(2, 3), 5)
  session/transcript.jsonl:
    modified: 1798580873.2495666
    mode: '644'
    text: |
      {"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}
      {"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}
      {"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}
