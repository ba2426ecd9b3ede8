[(struct_specifier name: (type_identifier)? @name body: (_)) (union_specifier name: (type_identifier)? @name body: (_))] @class
(enum_specifier name: (_) @name body: (_)) @alias
(type_definition type: (_) @type declarator: (_) @name) @alias
(function_definition type: (_)? @type declarator: (_) @name) @function
(function_definition (storage_class_specifier) @private declarator: (_) @name (#eq? @private "static")) @function
(preproc_def name: (_) @name) @macro
(preproc_function_def name: (_) @name) @macro @scope
[(compound_statement) (for_statement)] @block

(declaration type: (_)? @type declarator: (_) @name @variable)
(declaration (storage_class_specifier) @private declarator: (_) @name @variable (#eq? @private "static"))
(enumerator name: (_) @name) @variable
(field_declaration type: (_) @type declarator: (_) @name @field)
(parameter_declaration type: (_) @type declarator: (_) @name) @local
(preproc_params (identifier) @name @local)
