use super::{Call, stock};
use crate::Output;
pub async fn run(call: Call) -> Result<Output, String> {
    stock::execute(&call, &call.arguments, stock::Data::Bytes).await
}
