from stackc.cli import main

main()
