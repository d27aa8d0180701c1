mod headlines;
mod pairs;
mod properties;
mod rules;
