from whogets.pipelines.cli.main import main

main(prog_name="whogets")
