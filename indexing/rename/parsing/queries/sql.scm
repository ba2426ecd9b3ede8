(create_function (object_reference name: (_) @name)) @function

[(field name: (_) @label)
 (function_argument (identifier) @label)
 (column_definition name: (_) @label)
 (column (identifier) @label)
 (_ alias: (_) @label)
 (relation (object_reference name: (_) @label))
 (create_table (object_reference name: (_) @label))]
(object_reference name: (_) @reference)
