(class_definition name: (identifier) @name) @class
(function_definition name: (identifier) @name) @function
(module (expression_statement (assignment left: (identifier) @name) @variable))

(import_statement name: [(dotted_name) @import (aliased_import name: (dotted_name) @import)])
(import_from_statement module_name: (_) @import (wildcard_import))
(import_from_statement
  module_name: (_) @import
  name: [(dotted_name) @member (aliased_import name: (dotted_name) @member)])
