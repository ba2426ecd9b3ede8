(mod_item name: (_) @name body: (_)) @namespace
[(struct_item name: (_) @name) (union_item name: (_) @name) (enum_item name: (_) @name) (trait_item name: (_) @name)] @class
(trait_item name: (_) @name bounds: (trait_bounds (_) @base)) @class
(impl_item trait: (_)? @base type: (_) @owner) @class
(type_item name: (_) @name type: (_) @type) @alias
(associated_type name: (_) @name) @alias
[(function_item name: (_) @name return_type: (_)? @type)
 (function_signature_item name: (_) @name return_type: (_)? @type)] @function
(closure_expression) @scope
[(block) (match_arm) (for_expression) (if_expression) (while_expression)] @block

[(const_item name: (_) @name type: (_) @type) (static_item name: (_) @name type: (_) @type)] @variable
(enum_variant name: (_) @name) @alias
(field_declaration name: (_) @name type: (_) @type) @field
(parameter pattern: (_) @name type: (_) @type) @local
(closure_parameters (_) @name @local)
(let_declaration pattern: (_) @name type: (_)? @type value: (_)? @value) @local
(let_condition pattern: (_) @name) @local
(for_expression pattern: (_) @name value: (_) @local)
(match_pattern . (_) @name @local)

[(field_initializer field: (_) @label) (field_pattern name: (field_identifier) @label)]
[(macro_invocation macro: (identifier) @label) (lifetime (_) @label) (label (_) @label)]
(token_tree (identifier) @label . ":")

[(use_declaration) (mod_item)] @import
