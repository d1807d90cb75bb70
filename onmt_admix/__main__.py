from onmt_admix.cli import main

main()
