# The repositories that this one takes from or offers to. `quad workspace sync` compares both sides.
#
# peers:
#   - name: billing
#     contracts:
#       - consumes: invoice.paid v1
#       - publishes: orders-api v2
{{ workspace -}}
