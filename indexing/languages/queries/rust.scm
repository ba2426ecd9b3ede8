(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(struct_item name: (_) @name) @type
(union_item name: (_) @name) @type
(type_item name: (_) @name) @type
(enum_item name: (_) @name) @enum
(trait_item name: (_) @name) @interface
(mod_item name: (_) @name body: (_)) @module
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @variable
(macro_definition name: (_) @name) @macro
(impl_item type: [(type_identifier) @name (generic_type type: (_) @name)]) @scope

(mod_item name: (_) @import !body)
(use_declaration argument: [
  (identifier) @import
  (scoped_identifier) @import
  (use_as_clause path: (_) @import)
  (use_wildcard (_) @import)
])
(use_declaration argument: (scoped_use_list path: (_) @import list: (use_list [
  (identifier) @member
  (scoped_identifier) @member
  (self) @member
  (use_as_clause path: (_) @member)
  (scoped_use_list path: (_) @member)
])))
