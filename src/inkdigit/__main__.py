from inkdigit.cli import main

main()
