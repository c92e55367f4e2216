from lshdedup.cli import main

main()
