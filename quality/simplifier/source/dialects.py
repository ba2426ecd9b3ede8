"""What differs between the languages whose source is read. The names are those of tree-sitter's nodes."""

from dataclasses import dataclass, replace

from quality.simplifier.expressions import SYMBOLS, WORDS, Notation


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(frozen=True)
class Dialect:
    name: str
    statement_lists: frozenset[str]
    integer_types: str = ""  # A regular expression.
    notation: Notation = SYMBOLS
    comment: str = "//"
    if_node: str = "if_statement"
    brackets_conditions: bool = True


_C = Dialect(
    "c",
    _names("compound_statement case_statement"),
    r"(?:(?:unsigned|signed|short|long|int|char) ?)+|(?:std::)?(?:u?int\d+_t|s?size_t)",
)
_SCRIPT = Dialect("javascript", _names("program statement_block switch_case switch_default"))
DIALECTS = {
    "python": Dialect("python", _names("module block"), "int", WORDS, "#", brackets_conditions=False),
    "go": Dialect("go", _names("block statement_list"), r"u?int\d*|byte|rune", brackets_conditions=False),
    "rust": Dialect("rust", _names("block"), r"[iu](?:\d+|size)", if_node="if_expression", brackets_conditions=False),
    "java": Dialect("java", _names("block constructor_body switch_block_statement_group"), "int|long|short|byte"),
    "c": _C,
    "cpp": replace(_C, name="cpp"),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
}

COMMENTS = _names("comment line_comment block_comment")
BLOCKS = _names("block statement_block compound_statement")
EXITS = _names(
    "return_statement raise_statement throw_statement break_statement continue_statement "
    "return_expression break_expression continue_expression"
)
FUNCTIONS = _names(
    "function_definition function_declaration function_item method_declaration constructor_declaration "
    "func_literal closure_expression lambda_expression class_definition class_body"
)
NEGATIONS = _names("not_operator unary_expression")
OPERATIONS = _names("boolean_operator comparison_operator binary_expression")

# Whatever needs no brackets after a `!`.
TIGHT = _names(
    "identifier attribute subscript call call_expression member_expression subscript_expression selector_expression "
    "index_expression field_expression field_access array_access method_invocation scoped_identifier "
    "qualified_identifier macro_invocation parenthesized_expression this self"
)
# Whatever needs none beside a `&&`, apart from JavaScript's `??`.
ARITHMETIC = _names(
    "comparison_operator binary_operator binary_expression instanceof_expression unary_expression unary_operator "
    "pointer_expression"
)
# An expression that holds anything else is taken to have side effects.
READS = (TIGHT | ARITHMETIC | OPERATIONS | COMMENTS) - _names(
    "call call_expression method_invocation macro_invocation"
) | _names(
    """
        not_operator field_identifier property_identifier private_property_identifier namespace_identifier
        type_identifier optional_chain non_null_expression subscript_argument_list slice tuple list set
        line_continuation true false none nil null nullptr undefined null_literal boolean_literal
        integer float number number_literal int_literal float_literal integer_literal decimal_integer_literal
        hex_integer_literal decimal_floating_point_literal char_literal character character_literal rune_literal
        string string_literal string_start string_content string_fragment string_end escape_sequence
        interpreted_string_literal interpreted_string_literal_content
        """
)
# These act on the code around them even where they never run.
FAR_REACHING = _names(
    "yield global_statement nonlocal_statement variable_declaration function_declaration "
    "generator_function_declaration labeled_statement case_statement co_await_expression co_yield_statement "
    "co_return_statement"
)
