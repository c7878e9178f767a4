from casekit.cli import main

main(prog_name="casekit")
