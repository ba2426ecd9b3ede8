(namespace_definition name: (_) @name) @namespace
(class_specifier name: (type_identifier)? @name body: (_)) @class
(enum_specifier ["class" "struct"] name: (_) @name body: (_)) @class
(_ name: (type_identifier) @name (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)) @class
(alias_declaration name: (_) @name type: (_) @type) @alias
(lambda_expression) @scope
[(for_range_loop) (catch_clause) (if_statement)] @block

(field_declaration (storage_class_specifier) declarator: (_) @name @variable)
(declaration declarator: (init_declarator value: (_) @value) @name @variable)
(optional_parameter_declaration type: (_) @type declarator: (_) @name) @local
(for_range_loop type: (_) @type declarator: (_) @name right: (_) @local)

[(using_declaration) (namespace_alias_definition)] @import
