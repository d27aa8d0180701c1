//! `outcome-loop serve` in the background, and requests to it.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use url::Url;

use crate::support::Project;

pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

pub static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    // Another test may have installed it.
    #[allow(deprecated, reason = "the product uses this provider too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client =
        Client::builder().no_proxy().pool_max_idle_per_host(0).timeout(Duration::from_secs(180));
    client.redirect(reqwest::redirect::Policy::none()).build().unwrap()
});

pub struct Server {
    pub child: Child,
    pub owner: Link,
    pub viewer: Link,
}

impl Server {
    pub fn start(project: &Project, flags: &[&str]) -> Self {
        let mut child = project.spawn(&[&["serve", "--port=0"], flags].concat());
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let [owner, viewer] = ["Owner:", "Viewer:"].map(|label| {
            Link(
                lines.next().unwrap().unwrap().strip_prefix(label).unwrap().trim().parse().unwrap(),
            )
        });
        Self { child, owner, viewer }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Link(pub Url);

impl Link {
    /// `path`, with this link's token.
    pub fn to(&self, path: &str) -> Url {
        let mut url = self.0.join(path).unwrap();
        url.query_pairs_mut().extend_pairs(self.0.query_pairs());
        url
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        CLIENT.request(method, self.to(path))
    }

    pub fn get(&self, path: &str) -> Reply {
        send(self.request(Method::GET, path))
    }

    pub fn form(&self, path: &str, fields: &'static str) -> RequestBuilder {
        self.request(Method::POST, path)
            .header("content-type", "application/x-www-form-urlencoded")
            .body(fields)
    }
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: reqwest::header::HeaderMap,
    pub body: String,
}

pub fn send(request: RequestBuilder) -> Reply {
    Reply::read(begin(request))
}

/// Returns once the headers are in.
pub fn begin(request: RequestBuilder) -> Response {
    RUNTIME.block_on(async { request.send().await.unwrap() })
}

impl Reply {
    pub fn read(response: Response) -> Self {
        let (status, headers) = (response.status(), response.headers().clone());
        Self { status, headers, body: RUNTIME.block_on(response.text()).unwrap() }
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    #[track_caller]
    pub fn has(self, text: &str) -> Self {
        assert!(self.body.contains(text), "no {text:?} in:\n{}", self.body);
        self
    }

    #[track_caller]
    pub fn lacks(self, text: &str) -> Self {
        assert!(!self.body.contains(text), "{text:?} in:\n{}", self.body);
        self
    }

    pub fn events(&self) -> Vec<Value> {
        let data = self.body.lines().filter_map(|line| line.strip_prefix("data: "));
        data.map(|json| serde_json::from_str(json).unwrap()).collect()
    }
}
