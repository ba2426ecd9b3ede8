(function_definition declarator: (reference_declarator (function_declarator declarator: (_) @name))) @function
(class_specifier name: (_) @name body: (_)) @class
(alias_declaration name: (_) @name) @type
(namespace_definition name: (_) @name) @module
