import pytest

from orchestrator.adapters.runners.failures import cause_of

TEXTS = {
    "assertion": [
        "AssertionError: 'No module named x' not found\nImportError: quoted",
        ">       with raises(ImportError):\nE       Failed: DID NOT RAISE",
        "\x1b[31mError: expect(received).toBe(expected)",
        "--- FAIL: TestA (0.00s)\n    a_test.go:5: got 1",
        "thread 'a' panicked at src/lib.rs:1:1:\nassertion `left == right` failed",
        "RSpec::Expectations::ExpectationNotMetError: expected: 2",
        "Failed asserting that 1 is identical to 0.",
    ],
    "missing name": [
        "ImportError while importing test module\nE   ModuleNotFoundError: No module named 'a'",
        "AttributeError: module 'dates' has no attribute 'triple'",
        "TypeError: parse() got an unexpected keyword argument 'strict'",
        "ArgumentError: unknown keyword: :strict",
        "Error: Unknown named parameter $strict",
        "SyntaxError: The requested module './a.js' does not provide an export named 'b'",
        "TypeError: (0 , _dates.triple) is not a function",
        "a.ts(1,10): error TS2305: Module './a' has no exported member 'b'.",
        "./a_test.go:3:30: undefined: Triple\nFAIL\tshop [build failed]",
        "error[E0425]: cannot find function `triple` in crate `shop`",
        "NoMethodError: undefined method `triple' for Dates:Module",
        "[ERROR] COMPILATION ERROR :\n[ERROR] CartTest.java:[3,5] cannot find symbol",
    ],
    "build": [
        "ImportError: Failed to import test module: test_a\nSyntaxError: invalid syntax",
        "./a.go:3:2: declared and not used: n",
        "error[E0308]: mismatched types",
        "a.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "PHP Parse error:  syntax error, unexpected end of file",
        "[ERROR] COMPILATION ERROR :\n[ERROR] Cart.java:[3,5] ';' expected",
    ],
    "crash": [
        "",
        "AttributeError: 'NoneType' object has no attribute 'year'",
        "UnboundLocalError: cannot access local variable 'n'",
        "ZeroDivisionError: division by zero\nAssertionError: of a later test",
        "SyntaxError: Unexpected end of JSON input",
        "NoMethodError: undefined method `size' for nil:NilClass",
        "panic: assignment to entry in nil map",
    ],
}


@pytest.mark.parametrize(("cause", "text"), [(c, text) for c in TEXTS for text in TEXTS[c]])
def test_the_cause_of_a_failure(cause, text):
    assert cause_of(text) == cause
