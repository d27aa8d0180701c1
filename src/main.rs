fn main() -> std::process::ExitCode {
    outcome_loop::run_command_line()
}
