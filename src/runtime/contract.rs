//! x
use serde_json::Value;
pub struct Contract;
impl Contract {
    pub fn new(schema: &Value) -> Result<Self, String> {
        jsonschema::validator_for(schema).map(|_| Self).map_err(|error| error.to_string())
    }
}
