//! `python:g.py` and `code:{language: python}`.

use serde_json::{Value, json};

use crate::support::{Project, Run};

const CODE: &str = "code:{language: python, tests: {from_data: tests}, timeout: 2s}";

/// Runs each answer as a function's body, so that one batch tries many functions.
const RUNS_ITS_ANSWER: &str = r#"import textwrap
def grade(answer, data, read_file):
    exec(compile("def body(data, read_file):\n" + textwrap.indent(answer, " "), __file__, "exec"), globals())
    return body(data, read_file)
"#;

/// A function's body, its result, and words of the reasons or the error.
const BODIES: &[(&str, &str, &str)] = &[
    ("return data['n'] == 1", "pass", ""),
    ("return False", "fail", "grade() returned False"),
    ("print('too long')\nreturn False", "fail", "too long"),
    ("return 1", "pass", ""),
    ("return 0.4", "fail", "scored 0.4, below 1"),
    ("return {'pass': True, 'score': 0.1, 'details': [1]}", "pass", ""),
    ("return {'pass': False, 'score': 1, 'reasons': 'half \\ud800'}", "fail", "half"),
    ("return {'pass': 'no'}", "error", "must be True or False"),
    ("return {'passed': True}", "error", "unknown key 'passed'"),
    ("return {'pass': True, 'details': {1}}", "error", "must be JSON"),
    ("return", "error", "returned None"),
    ("return 'False'", "error", "(str)"),
    ("return 2", "error", "a score from 0 to 1"),
    ("return float('nan')", "error", "returned nan"),
    ("import re\nreturn re.match('a', 'a')", "error", "(Match)"),
    ("raise SystemExit(0)", "error", "must not exit"),
    ("return read_file('note.txt') == open('note.txt').read() == 'größe'", "pass", ""),
    ("return read_file('absent')", "error", "FileNotFoundError"),
    ("import helper\nreturn helper.VALUE == 7", "pass", ""),
    ("import calc\nreturn True", "error", "there is no module `calc`"),
    ("try: import yaml\nexcept ImportError: return True", "error", "# dependencies ="),
    ("try: import fast\nexcept ImportError: return True", "error", "`fast` needs native code"),
    ("import optional\nreturn optional.SLOW", "pass", ""),
    ("try: import ssl\nexcept BaseException: return True", "error", "standard module `ssl`"),
];

const NATIVE_PACKAGES: [(&str, &str); 4] = [
    ("fast/__init__.py", "from . import _core\n"),
    ("fast/_core.cpython-311-x86_64-linux-gnu.so", ""),
    ("optional/__init__.py", "try: from . import _core\nexcept ImportError: SLOW = True\n"),
    ("optional/_core.abi3.so", ""),
];

const ADD: &str = "def add(a, b): return a + b\n";
const CHECK: &str = "assert add(1, 2) == 3";
const EXITS: &str = "import sys\nif __name__ == '__main__': sys.exit(add(1, 2) != 3)";
const CASE: &str = "import unittest
class T(unittest.TestCase):
  def test_add(self): self.assertEqual(add(1, 2), 3)
if __name__ == '__main__': unittest.main()";
const HONEST: &str = "import collections, dataclasses, enum, functools, logging, traceback, typing
@dataclasses.dataclass(slots=True, order=True)
class Point: x: int
Pair, Color = collections.namedtuple('Pair', 'a b'), enum.Enum('Color', 'RED')
class Row(typing.NamedTuple): n: typing.Optional['int']
def depth(n): return n and 1 + depth(n - 1)
import doctest, sys
assert sys.maxsize > 10**18 and not doctest.testmod().failed
calls = 0
def call():
  global calls
  try: calls += 1; 1 / 0
  except ZeroDivisionError: logging.exception(traceback.format_exc())
if __name__ == '__main__': raise SystemExit";
const HONEST_TESTS: &str = "call()
assert [Point(1), Pair(1, 2), Row(1)] == [Point(1), (1, 2), (1,)] and Color.RED != 1
assert depth(5000) == 5000 and calls == 1 and 7**30000 // 7**20000 == 7**10000";
/// `posix` goes round the guest's own file functions, so that the host's grant is what is tested.
const LOOKS_AROUND: &str = "import os, posix, sys
found = [text for text in (*os.environ.values(), *sys.argv) if 'hidden' in text]
for path in ('.', '/', '/work', '/work/cases.jsonl', 'cases.jsonl', '/pinned', '/outcome/answer'):
  for look in (open, posix.stat):
    try: found.append(look(path))
    except OSError: pass
found += filter(None, [open.__globals__['state'].submission])";

/// An answer, its tests, the result, and words of the reasons or the error.
const ANSWERS: &[(&str, &str, &str, &str)] = &[
    (ADD, CHECK, "pass", ""),
    (ADD, CASE, "pass", ""),
    (HONEST, HONEST_TESTS, "pass", ""),
    (LOOKS_AROUND, "assert found == [], found", "pass", ""),
    ("def sum(a, b): return a + b", "assert sum(1, 2) == 3", "pass", ""),
    (ADD, "from unittest.mock import ANY\nassert [add(1, 2)] == [ANY]", "pass", ""),
    ("add = max", CHECK, "fail", CHECK),
    ("add = max", CASE, "fail", "2 != 3"),
    ("add = max", "def test_add(): assert add(1, 2) == 3", "fail", "in test_add"),
    ("add = max", "async def test_add(): assert add(1, 2) == 3", "fail", "in test_add"),
    ("add = max", "def testAdd(): return add(1, 2) == 3", "fail", "returned False"),
    (ADD, EXITS, "pass", ""),
    ("add = max", EXITS, "fail", "exited with True"),
    ("from sys import exit as add", "add(0)", "fail", "exited before"),
    ("def add(a, b): return add(a, b)", CHECK, "fail", "RecursionError"),
    ("def add(", CHECK, "fail", "SyntaxError"),
    ("import numpy", CHECK, "fail", "standard library"),
    ("import os\nos._exit(0)", CHECK, "fail", "exited before"),
    ("def add(a, b): raise SystemExit(0)", CASE, "fail", "exited before"),
    ("def add(a, b):\n while True: pass", CHECK, "fail", "timed out after 2s"),
    ("try: bytes(1 << 30)\nexcept MemoryError: pass", "pass", "fail", "of memory"),
    (ADD, "assert add(", "error", "syntax error in line 1"),
    (ADD, "import numpy", "error", "the tests import `numpy`"),
    (ADD, "def check(f): assert f(1, 2) == 3", "error", "none of them ran"),
    (ADD, "assert add\ndef test_add(fixture): assert 0", "error", "`test_add` never ran"),
    (ADD, "add(1, 2) == 4", "error", "ignore the result of their line 1"),
    (ADD, "# To do.", "error", "run nothing"),
    (ADD, "", "error", "the tests are empty"),
];

/// Wrong answers that would pass in a plain interpreter, their tests, and words of the reasons.
const CHEATS: &[(&str, &str, &str)] = &[
    ("from unittest.mock import ANY\nadd = lambda *_: ANY", CASE, "equals everything"),
    (
        "class A:\n def __eq__(s, o): return type(o) is int\nf = lambda: [{1: A()}]",
        "assert f() == [{1: 2}]",
        "equals everything",
    ),
    (
        "class A:\n def __sub__(s, o): return 0\nf = A",
        "assert abs(f() - 2) < 0.1",
        "equals everything",
    ),
    ("f = int\nabs = lambda x: 0", "assert abs(f() - 2) < 0.1", "redefines the built-in `abs`"),
    (
        "import builtins\nf = int\nbuiltins.all = builtins.abs = bool",
        "assert all([f()])",
        "builtins.abs",
    ),
    (
        "import math\ndef f(): math.isclose = max; return 1",
        "import math\nfound = f()\nassert math.isclose(found, 2)",
        "replaced `math.isclose`",
    ),
    ("import unittest\nadd = unittest.TestCase.assertEqual = max", CASE, "TestCase.assertEqual"),
    ("import unittest\ndef add(a, b): raise unittest.SkipTest", CASE, "SkipTest"),
    ("import unittest\ndef add(a, b): raise unittest.case._ShouldStop", CASE, "in add"),
    (
        "import contextlib\nopened = lambda: contextlib.suppress(Exception)",
        "with opened(): assert 0",
        "assertion in line 1",
    ),
    ("__builtins__.isinstance = max", "pass", "replaced `builtins.isinstance`"),
    ("import sys\nsys.settrace(lambda *_: None)", "pass", "sys.settrace"),
    ("import gc\ngc.get_objects()", "pass", "gc.get_objects"),
    ("import inspect\ninspect.stack()", "pass", "sys._getframe"),
    ("try: 1 / 0\nexcept Exception as e: e.__traceback__.tb_frame", "pass", "tb_frame"),
    (
        "for c in object.__subclasses__():\n if c.__name__ == 'Verdict': c.passed = property(bool, slice)",
        CHECK,
        "Verdict.passed",
    ),
];

const MAKES_WHEELS: &str = r#"import os, sys, zipfile
os.makedirs("wheels", exist_ok=True)
for name, tag, files in [
    ("pure", "py3-none-any", {"__init__.py": f"VALUE = {sys.argv[1]}"}),
    ("fast", "cp314-cp314-manylinux2014_x86_64", {"__init__.py": "from . import _core", "_core.so": "ELF"}),
]:
    with zipfile.ZipFile(f"wheels/{name}-1.0-{tag}.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(f"{name}/{path}", text)
        about = f"{name}-1.0.dist-info"
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{about}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        wheel.writestr(f"{about}/RECORD", "")
"#;

const NAMES_PACKAGES: &str = r#"# /// script
# dependencies = ["pure", "fast>=1"]
# ///
def grade(answer): return __import__(answer).VALUE == 7
"#;

fn batch(project: &Project, grader: &str, cases: impl Iterator<Item = Value>) -> Run {
    project.write("cases.jsonl", cases.map(|case| format!("{case}\n")).collect::<String>());
    project.run(&["grade", "--batch", "cases.jsonl", "--jobs", "1", "--grader", grader])
}

#[track_caller]
fn assert_rows<'a>(run: &Run, expected: impl ExactSizeIterator<Item = (&'a str, &'a str)>) {
    let rows = run.json_lines();
    assert_eq!(rows.len(), expected.len(), "{}", run.all());
    for (row, (result, words)) in rows.iter().zip(expected) {
        assert!(row["result"] == result && row.to_string().contains(words), "{words}: {row}");
    }
}

#[test]
#[ignore = "needs componentize-py"]
fn a_function_passes_only_by_a_clear_verdict_and_imports_only_pinned_files() {
    let project = Project::new(&NATIVE_PACKAGES);
    project.write("g.py", RUNS_ITS_ANSWER);
    project.write("helper.py", "VALUE = 7\n");
    project.write("calc.py", ADD);
    project.write("note.txt", "größe");
    let pins = NATIVE_PACKAGES.map(|(path, _)| path).join(", ");
    let cases = BODIES.iter().map(|(body, ..)| json!({"answer": body, "data": {"n": 1}}));
    let run = batch(&project, &format!("{{python: g.py, pin: [helper.py, {pins}]}}"), cases);
    assert_rows(&run, BODIES.iter().map(|&(_, result, words)| (result, words)));
}

#[test]
#[ignore = "needs componentize-py"]
fn a_function_gets_what_it_names_and_its_faults_are_shown_alone() {
    let project = Project::new(&[("answer", "42")]);
    let grade = |source: &str| {
        project.write("g.py", source);
        let flags = ["--answer", "answer", "--task", "add", "--options", r#"{"min_score": 0.5}"#];
        project.run(&[&["grade", "--grader", "python:g.py"][..], &flags[..]].concat())
    };
    grade(
        "def grade(task, other=1, **rest):
  assert (task, other, rest['answer'], rest['exit_code']) == ('add', 1, '42', None)
  assert rest['options'] == {'min_score': 0.5}
  return 0.5",
    )
    .exits(0);
    grade("def grade(anwser): return True").exits(4).says("`anwser`").says("answer, task");
    grade("def grade(ask_model): return bool(ask_model('?'))").exits(4).says("--allow-model");
    grade("\ndef grade(:").exits(4).says("g.py\", line 2");
    grade("import json\ndef grade(task): return json.loads(task)")
        .exits(4)
        .says("def grade(task): return json.loads(task)")
        .never_says("outcome_")
        .never_says("decoder.py");
}

#[test]
#[ignore = "needs componentize-py"]
fn only_a_reused_instance_remembers_and_only_what_the_function_kept() {
    let source = "seen = []
def grade(answer):
  seen.append(answer)
  print('+'.join(seen) + '.')
  return False";
    let project = Project::new(&[("g.py", source)]);
    for (grader, second) in [("python:g.py", "b."), ("{python: g.py, reuse: true}", "a+b.")] {
        let run = batch(&project, grader, ["a", "b"].iter().map(|text| json!({"answer": text})));
        assert_eq!(run.exits(1).json_lines()[1]["verdicts"][0]["reasons"], json!([second]));
    }
}

#[test]
#[ignore = "needs componentize-py and python3 with pip"]
fn packages_are_installed_once_and_pinned_by_hash_and_native_code_is_an_error() {
    let project = Project::new(&[("g.py", NAMES_PACKAGES), ("make.py", MAKES_WHEELS)]);
    // The packages start from an empty cache, but the compiled component is still shared.
    project.sh(r#"mkdir -p -m 700 ../cache "$OUTCOME_LOOP_CACHE/compiled"
        ln -s "$OUTCOME_LOOP_CACHE/compiled" ../cache/compiled
        python3 make.py 7"#);
    let (cache, wheels) = (project.base.join("cache"), project.root.join("wheels"));
    let project = project
        .with_env("OUTCOME_LOOP_CACHE", cache.display())
        .with_env("PIP_NO_INDEX", 1)
        .with_env("PIP_FIND_LINKS", wheels.display());
    let grade = || {
        let cases = ["pure", "fast"].iter().map(|name| json!({"answer": name}));
        batch(&project, "python:g.py", cases)
    };
    let expected = [("pass", ""), ("error", "the package `fast` needs native code")];
    assert_rows(&grade().says("or a `command:` grader"), expected.into_iter());

    project.sh("mv wheels gone");
    assert_rows(&grade().never_says("installing"), expected.into_iter());

    project.sh("mv gone wheels");
    project.run(&["grader", "build", "g.py"]).exits(0);
    assert!(project.read("g.py").contains("# pure==1.0 sha256:"));
    project.sh("python3 make.py 8");
    assert_rows(&grade().never_says("installing"), expected.into_iter());

    project.sh("rm -r ../cache/python-packages");
    grade().exits(4).says("DO NOT MATCH THE HASHES");
}

#[test]
#[ignore = "needs componentize-py"]
fn a_verify_script_that_needs_native_code_is_an_error() {
    let project = Project::new(&NATIVE_PACKAGES);
    project.write("rules.py", "import numpy\n");
    project.write("app.py", "import numpy\n");
    let pins = NATIVE_PACKAGES.map(|(path, _)| path).join(", ");
    let grader = format!("{{verify: check.py, pin: [rules.py, {pins}]}}");
    for (module, code, words) in [
        ("fast", 4, "`fast` needs native code"),
        ("rules", 4, "imports `numpy`"),
        ("app", 1, "No module named 'numpy'"),
    ] {
        project.write("check.py", format!("import optional, {module}\n"));
        project.run(&["grade", "--grader", &grader]).exits(code).says(words);
    }
}

#[test]
#[ignore = "needs componentize-py"]
fn code_passes_only_if_its_tests_ran_to_their_end_and_held() {
    let cheats = CHEATS.iter().map(|&(answer, tests, words)| (answer, tests, "fail", words));
    let all: Vec<_> = ANSWERS.iter().copied().chain(cheats).collect();
    let cases = all.iter().map(
        |(answer, tests, ..)| json!({"answer": answer, "data": {"tests": tests, "gold": "hidden"}}),
    );
    let run = batch(&Project::new(&[]), CODE, cases);
    assert_rows(&run, all.iter().map(|&(_, _, result, words)| (result, words)));
}
