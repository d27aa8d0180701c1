//! Headless Chromium, driven through WebDriver.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal};
use serde_json::{Value, json};
use url::Url;

use super::server::{CLIENT, send};
use crate::support::{Project, wait_until};

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";

pub struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    pub fn start(project: &Project) -> Self {
        let mut command = project.program("chromedriver");
        command.arg("--port=0").stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        let mut driver = command.spawn().expect("chromedriver is installed");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| {
            Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
        });
        std::thread::spawn(move || lines.count());
        let mut browser =
            Self { driver, session: format!("http://127.0.0.1:{}/session", port.unwrap()) };

        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ];
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wanted =
            json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.show_as(1200, "light");
        browser
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let reply = send(CLIENT.post(format!("{}{path}", self.session)).json(&body)).is(200);
        serde_json::from_str::<Value>(&reply.body).unwrap()["value"].take()
    }

    pub fn show_as(&self, width: u32, scheme: &str) {
        let emulate = |name: &str, params: Value| {
            self.post(
                "/goog/cdp/execute",
                json!({"cmd": format!("Emulation.{name}"), "params": params}),
            )
        };
        emulate(
            "setDeviceMetricsOverride",
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}),
        );
        emulate(
            "setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
    }

    pub fn open(&self, url: &Url) {
        self.post("/url", json!({"url": url.as_str()}));
    }

    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The visible text of the first match; empty if there is none.
    pub fn text(&self, selector: &str) -> String {
        let text = self.eval(&format!("document.querySelector({})?.innerText", json!(selector)));
        text.as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn wait_for(&self, selector: &str, text: &str) {
        wait_until(&format!("{selector} shows {text:?}"), || self.text(selector).contains(text));
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        format!(
            "/element/{}",
            found.as_object().unwrap().values().next().unwrap().as_str().unwrap()
        )
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.element(selector)), json!({}));
    }

    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        let element = self.element(selector);
        self.post(&format!("{element}/clear"), json!({}));
        self.post(&format!("{element}/value"), json!({"text": text}));
    }

    pub fn press(&self, key: &str) {
        let strokes = ["keyDown", "keyUp"].map(|stroke| json!({"type": stroke, "value": key}));
        self.post(
            "/actions",
            json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]}),
        );
    }

    /// Presses Tab until the focus is on a match.
    #[track_caller]
    pub fn tab_to(&self, selector: &str) {
        let has_focus = format!("document.activeElement.matches({})", json!(selector));
        let reached = (0..60).any(|_| {
            self.press(TAB);
            self.eval(&has_focus) == true
        });
        assert!(reached, "the keyboard doesn't reach {selector}");
    }

    /// Script errors, failed loads and breaches of the content security policy.
    #[track_caller]
    pub fn assert_no_complaints(&self) {
        assert_eq!(self.post("/se/log", json!({"type": "browser"})), json!([]));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ =
            super::server::RUNTIME.block_on(async { CLIENT.delete(&self.session).send().await });
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.driver), Signal::KILL);
        let _ = self.driver.wait();
    }
}
