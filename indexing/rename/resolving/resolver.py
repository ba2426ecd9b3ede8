"""What a name means where it stands, going by declared types and plain assignments.

A class stands for its instances too: all that matters here is whose members an expression has.
"""

import re

from tree_sitter import Node

from indexing.languages.bindings import Route, unquoted
from indexing.languages.nodes import access_of, core_of, is_literal, is_name, names_within, text_of, whole_name
from indexing.rename.parsing.scopes import Binding, Kind, Level, SourceFile
from indexing.rename.resolving.classes import Classes
from indexing.rename.resolving.codebase import Codebase
from indexing.rename.resolving.names import Names
from indexing.rename.resolving.targets import Meaning, Module, Package, Unresolved, Want, is_class

_ONLY_WORDS = ("property_identifier", "private_property_identifier", "statement_identifier", "label_name")
# Type parameters, and types that say nothing or lend their content's members.
_OPAQUE_TYPE = re.compile(
    r"T[A-Z]\w*|[A-Z]\d?|var|auto|[aA]ny|[oO]bject|dynamic|unknown|mixed|Self|[tT]ype|Optional|Option|Result|Union"
    r"|Annotated|Final|ClassVar|Promise|Task|Partial|Readonly|Required|Pick|Omit|Box|Rc|Arc|Pin|Cow|Ref\w*|\w+Guard"
    r"|\w+_ptr|optional|\w*iterator|\w*Mock"
)
# In `Cart cart(LIMIT);` and `array<int, LIMIT>`, the C++ grammar takes a constant for a type.
_TYPE_OR_VALUE = ("parameter_declaration", "type_descriptor")
_HARMLESS_VALUES = ("none", "null", "nil", "undefined")
_LOADS_A_MODULE = {"script": ("require", "import", "requireActual"), "python": ("import_module", "importorskip")}


class Resolver:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.classes = Classes(codebase, self.value_of)
        self.names = Names(codebase, self.classes)

    def meaning_of(self, file: SourceFile, node: Node, name: str = "") -> Meaning:
        """With `name`, what it would mean if it were spelled so."""
        name, start = name or text_of(node), node.start_byte
        scope, want = file.scope_at(node), want_at(file, node)
        if (route := file.routes.get(start)) is not None:
            return self.names.at_end_of(scope, route._replace(names=(*route.names[:-1], name)[: len(route.names)]))
        if start in file.members:
            return self._member(file, file.members[start], name, want)
        if (binding := file.declared.get(start)) is not None and binding.node == node:
            is_rebinding = binding.kind == Kind.VARIABLE and binding.scope.level != Level.CLASS and not binding.owner
            found = self.names.choose(binding.scope.names[binding.name]) if is_rebinding else None
            return found or self.names.follow(binding) or Unresolved.OUTSIDE
        if start in file.labels and node.type != "variable_name":
            return self._label(file, node, name)
        separator, receiver = access_of(node, file.dialect.separators)
        if start not in file.references and (receiver is not None or separator in (".", "?.")):
            return self._member(file, receiver, name, want, is_path=separator in ("::", "\\"))
        if node.type in _ONLY_WORDS:
            return Unresolved.OUTSIDE
        if separator and file.dialect.family != "jvm":  # ::name and \name start from the root.
            return self.names.member(Package(file.dialect.family, ()), name, want)
        if file.dialect.family == "rust" and file.source.startswith(b"::", node.end_byte):
            return self.names.start_of_rust_path(scope, name)
        return self.names.in_scope(scope, name, start, want) or Package(file.dialect.family, (name,))

    def value_of(self, file: SourceFile, expression: Node) -> Meaning:
        """The class, module or namespace whose members the expression has."""
        with self.names.visiting(expression) as is_new:
            return self._value_of(file, expression) if is_new else Unresolved.UNKNOWN

    def _value_of(self, file: SourceFile, expression: Node) -> Meaning:
        node, call = core_of(expression)
        if node in file.scopes and is_class(anonymous := file.scopes[node].opened_by):
            return anonymous or Unresolved.UNKNOWN
        if node.type == "subscript":  # Base[T] is Base, but carts[0] is not what carts is.
            head = core_of(node.children[0])[0]
            generic = self.meaning_of(file, head) if is_name(head) else Unresolved.UNKNOWN
            return generic if is_class(generic) else Unresolved.UNKNOWN
        if node.type == "string" and expression.type == "type":
            quoted = self.names.dotted(file.top, unquoted(node), node.start_byte)
            return quoted if quoted and is_class(quoted) else Unresolved.UNKNOWN
        word, dialect = text_of(node) if is_name(node) or not node.named_child_count else "", file.dialect
        is_module_path = word == "self" and dialect.family == "rust" and file.source.startswith(b"::", node.end_byte)
        if word in dialect.self_words and not is_module_path and not access_of(node, dialect.separators)[0]:
            return self.classes.around(file.scope_at(node)) or Unresolved.UNKNOWN
        if call is not None and word in _LOADS_A_MODULE.get(dialect.family, ()):
            return self._loaded_module(file, call)
        if not is_name(node):
            return Unresolved.OUTSIDE if is_literal(node) else Unresolved.UNKNOWN
        meaning = self.meaning_of(file, node)
        if isinstance(meaning, Binding):
            return self._value_of_binding(meaning)
        if word == "new" and (receiver := access_of(node, dialect.separators)[1]) is not None:
            made = self.value_of(file, receiver)
            return made if isinstance(made, Binding | Unresolved) else Unresolved.OUTSIDE
        if isinstance(meaning, Unresolved) or _is_opaque(word, meaning):
            return meaning if meaning is Unresolved.DOUBTFUL and not self._in_class(file, node) else Unresolved.UNKNOWN
        return meaning if call is None else self._result_of_library_call(file, word, call)

    def _loaded_module(self, file: SourceFile, call: Node) -> Meaning:
        written = re.search(r"""\(\s*["'`]([^"'`]+)""", text_of(call))
        if written is None:
            return Unresolved.UNKNOWN
        return self.names.at_end_of(file.top, Route(written[1], ("",) if file.dialect.family == "script" else ()))

    def _in_class(self, file: SourceFile, member: Node) -> bool:
        """What a repository's class inherits from a library, such as `objects`, often gives that class back."""
        receiver = access_of(member, file.dialect.separators)[1]
        return receiver is not None and isinstance(self.value_of(file, receiver), Binding)

    def _value_of_binding(self, binding: Binding) -> Meaning:
        if binding.kind == Kind.CLASS or self._is_constructor_function(binding):
            return binding
        if binding.extends is None and binding.kind == Kind.FUNCTION and binding.name == "new" and not binding.hints:
            return self.classes.container(binding) or Unresolved.UNKNOWN
        if not binding.hints and (module := self._module_assigned_to(binding)):
            return module
        values = set()
        for each in binding.scope.names.get(binding.name, [binding]):
            is_alike = (each.kind == Kind.FUNCTION) == (binding.kind == Kind.FUNCTION)
            if is_alike and not (len(each.hints) == 1 and each.hints[0].type in _HARMLESS_VALUES):
                hinted = (self._value_of_hint(each, hint) for hint in each.hints)
                values.add(next((value for value in hinted if value is not Unresolved.UNKNOWN), Unresolved.UNKNOWN))
        return values.pop() if len(values) == 1 else Unresolved.UNKNOWN

    def _module_assigned_to(self, binding: Binding) -> Meaning | None:
        """`let price;` with `price = require("./price")` further on, as tests write it."""
        file = binding.file
        own = [name for name in file.loads if text_of(name) == binding.name and self.meaning_of(file, name) is binding]
        modules = {self.value_of(file, file.loads[name]) for name in own}
        return modules.pop() if len(modules) == 1 else None

    def _value_of_hint(self, binding: Binding, hint: Node) -> Meaning:
        value = self.value_of(binding.file, hint)
        if isinstance(value, Package) and value.family == "c" and len(value.parts) == 1:
            return Unresolved.DOUBTFUL  # As likely a template's parameter, or a macro that the grammar misread.
        is_library_type = isinstance(value, Package) or (isinstance(value, Module) and not value.path)
        return Unresolved.OUTSIDE if is_library_type else value

    @staticmethod
    def _is_constructor_function(binding: Binding) -> bool:
        return binding.kind == Kind.FUNCTION and f"{binding.name}.prototype.".encode() in binding.file.source

    def _result_of_library_call(self, file: SourceFile, callee: str, call: Node) -> Meaning:
        if callee[:1].isupper() and (file.dialect.family not in ("go", "csharp", "rust") or "new" in call.type):
            return Unresolved.OUTSIDE
        arguments = [name for name in names_within(call.children[-1]) if text_of(name) != callee][:8]
        is_given_ours = any(is_class(self.value_of(file, name)) for name in arguments)
        return Unresolved.UNKNOWN if is_given_ours else Unresolved.DOUBTFUL

    def _member(self, file: SourceFile, receiver: Node | None, name: str, want: Want, is_path: bool = False) -> Meaning:
        holder = Unresolved.UNKNOWN if receiver is None else self.value_of(file, receiver)
        found = self.names.member(holder, name, want)
        if isinstance(found, Package) and not is_path and _is_undeclared_value(found, want):
            holder = found = Unresolved.UNKNOWN
        if isinstance(found, Binding) or file.dialect.family not in ("jvm", "csharp") or is_path:
            return found
        sources = self.codebase.sources_containing(name, file.dialect.family)
        extensions = [each for source in sources for each in source.bindings.get(name, ()) if each.extends]
        fitting = [each for each in extensions if want.accepts(each) and self._could_extend(each, holder)]
        return fitting[0] if len({self.classes.key(each) for each in fitting}) == 1 else found

    def _could_extend(self, extension: Binding, holder: Meaning) -> bool:
        assert extension.extends is not None
        extended = self.value_of(extension.file, extension.extends)
        if not isinstance(extended, Binding):
            return True
        return extended in self.classes.lineage(holder) if isinstance(holder, Binding) else holder is Unresolved.UNKNOWN

    def _label(self, file: SourceFile, node: Node, name: str) -> Meaning:
        """A keyword argument can be a dataclass's field; a `case` or a literal's key, a member or a constant."""
        receiver = file.labels[node.start_byte]
        if receiver is None:
            return Unresolved.OUTSIDE
        holder = self.value_of(file, receiver)
        members = self.classes.members(holder, name) if isinstance(holder, Binding) else []
        fields = [each for each in members if each.kind != Kind.FUNCTION]
        if file.dialect.family == "python":
            callee = core_of(receiver)[0]
            is_made = fields and is_name(callee) and self.meaning_of(file, callee) is holder
            takes_fields = is_made and isinstance(holder, Binding) and not self.classes.members(holder, "__init__")
            return fields[0] if takes_fields else Unresolved.OUTSIDE
        constant = None if fields else self.names.in_scope(file.scope_at(node), name, node.start_byte, Want.VALUE)
        if isinstance(constant, Binding) and constant.kind == Kind.VARIABLE:
            return constant
        return fields[0] if fields else holder if holder is Unresolved.UNKNOWN else Unresolved.OUTSIDE


def _is_opaque(word: str, meaning: Module | Package) -> bool:
    """An alias goes by what it stands for, so that `import * as P` is not taken for a type parameter."""
    if isinstance(meaning, Module):
        real = "" if meaning.path else re.split("[./]", meaning.written)[-1]
    else:
        real = meaning.parts[-1] if meaning.parts else ""
    return bool(_OPAQUE_TYPE.fullmatch(word) and _OPAQUE_TYPE.fullmatch(real))


def _is_undeclared_value(member: Package, want: Want) -> bool:
    """Whether the receiver is something like Kotlin's `it` or an inherited field, and no namespace after all."""
    if member.family in ("python", "script", "go") or len(member.parts) < 2 or member.parts[-2][:1].isupper():
        return False
    return member.family != "jvm" or want is Want.CALL or member.parts[0] == "it"


def want_at(file: SourceFile, name: Node) -> Want:
    dialect = file.dialect
    if dialect.family == "c" and name.parent and name.parent.child_count == 1 and name.parent.type in _TYPE_OR_VALUE:
        return Want.ANY
    if name.type in ("type_identifier", "namespace_identifier") or name.start_byte in file.typenames:
        return Want.TYPE
    if not (dialect.separates_calls or dialect.family == "ruby") or name.start_byte in file.members:
        return Want.ANY
    separator = access_of(name, dialect.separators)[0]
    if dialect.family == "rust" and not separator:
        return Want.ANY
    after = file.source[whole_name(name).end_byte : whole_name(name).end_byte + 40]
    if re.match(rb"\s*\(|::<" + (rb"|<| *\{" if file.path.endswith((".kt", ".kts")) else b""), after):
        return Want.CALL
    return Want.ANY if separator == "::" or dialect.family == "ruby" else Want.VALUE
