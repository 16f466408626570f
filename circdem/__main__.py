from circdem.cli import main

main()
