//! A loopback server that speaks like each provider, follows a script per model, and records
//! every request.

mod request;
mod wire;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub use request::Request;

/// What every reply says it used.
pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 20;

#[derive(Clone)]
pub enum Reply {
    Text(String),
    /// The text, ended by the token limit.
    CutOff(String),
    /// The text, marked as a refusal.
    Refused(String),
    Tool(&'static str, Value),
    Http {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
    Silence,
}

pub fn say(text: &str) -> Reply {
    Reply::Text(text.into())
}

pub const PASS: &str = r#"{"pass": true, "reasons": ["it meets the rubric"], "criterion": null}"#;

pub fn pass() -> Reply {
    say(PASS)
}

pub fn fail(reason: &str) -> Reply {
    say(&json!({"pass": false, "reasons": [reason], "criterion": "brevity"}).to_string())
}

pub fn http(status: u16, body: impl ToString) -> Reply {
    Reply::Http { status, headers: Vec::new(), body: body.to_string() }
}

/// An error that asks for the call again after `seconds`.
pub fn busy(status: u16, seconds: &str) -> Reply {
    let body = json!({"error": {"message": "slow down"}}).to_string();
    Reply::Http { status, headers: vec![("retry-after", seconds.into())], body }
}

pub fn out_of_money() -> Reply {
    http(429, json!({"error": {"message": "No credit is left.", "type": "insufficient_quota"}}))
}

type Script = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct Shared {
    scripts: Mutex<HashMap<String, Script>>,
    requests: Mutex<Vec<Request>>,
}

pub struct Models {
    pub url: String,
    shared: Arc<Shared>,
    runtime: Option<tokio::runtime::Runtime>,
}

impl Models {
    pub fn start() -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::<Shared>::default();
        let routes = axum::Router::new().fallback(serve).layer(DefaultBodyLimit::disable());
        runtime.spawn(axum::serve(listener, routes.with_state(shared.clone())).into_future());
        Self { url, shared, runtime: Some(runtime) }
    }

    /// `model` gives these replies in order, and then the last one again and again.
    pub fn script(&self, model: &str, replies: impl Into<Vec<Reply>>) {
        let (replies, next) = (replies.into(), AtomicUsize::new(0));
        self.decide(model, move |_| {
            replies[next.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)].clone()
        });
    }

    /// `script` may block, which holds the caller in its call. A request that names no model
    /// goes to the script named as its path.
    pub fn decide(&self, model: &str, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.shared.scripts.lock().unwrap().insert(model.into(), Arc::new(script));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    pub fn calls(&self, model: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.model == model).collect()
    }

    /// The model of each request, oldest first.
    pub fn order(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.model).collect()
    }
}

impl Drop for Models {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

async fn serve(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let request = Request::new(&uri, headers, &body);
    shared.requests.lock().unwrap().push(request.clone());
    let Some(script) = shared.scripts.lock().unwrap().get(&request.model).cloned() else {
        return (StatusCode::NOT_FOUND, format!("no script for {}", request.model)).into_response();
    };
    let asked = request.clone();
    match tokio::task::spawn_blocking(move || script(&asked)).await.unwrap() {
        Reply::Silence => std::future::pending().await,
        Reply::Http { status, headers, body } => respond(status, headers, body),
        reply => respond(200, Vec::new(), wire::body(&request, &reply).to_string()),
    }
}

fn respond(status: u16, headers: Vec<(&str, String)>, body: String) -> Response {
    let start = Response::builder().status(status).header("content-type", "application/json");
    let head = headers.into_iter().fold(start, |head, (name, value)| head.header(name, value));
    head.body(body.into()).unwrap()
}
