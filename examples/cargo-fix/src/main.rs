use std::collections::HashMap;

fn main() {
    let mut text = "the checks that you chose, on the work that you get";
    println!("{} words", text.split_whitespace().count());
}
