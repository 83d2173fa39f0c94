from review_loop.cli import main

main()
