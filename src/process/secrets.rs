//! Keeps providers' API keys out of logs, prompts and the store.

use std::sync::LazyLock;

use bstr::ByteSlice;

const KEY_VARIABLES: [&str; 7] = [
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "GEMINI_API_KEY",
    "OLLAMA_API_KEY",
];

/// Shorter values are placeholders, such as `dummy`, and would match ordinary words.
const SHORTEST_KEY: usize = 10;

static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let values = KEY_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
    values.map(|key| key.trim().to_owned()).filter(|key| key.len() >= SHORTEST_KEY).collect()
});

/// Overwrites each key with as many asterisks, so that offsets still hold.
pub fn mask(bytes: &mut [u8]) {
    for key in KEYS.iter() {
        let starts: Vec<_> = bytes.find_iter(key).collect();
        for start in starts {
            bytes[start..start + key.len()].fill(b'*');
        }
    }
}

pub fn masked(text: &str) -> String {
    KEYS.iter().fold(text.to_owned(), |text, key| text.replace(key, &"*".repeat(key.len())))
}
