from quad.cli import main

main()
