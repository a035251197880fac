from judgeforge_core.cli.main import main

main()
