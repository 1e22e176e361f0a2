//! The inner loops of dense linear algebra, in f64: products, substitution and reflections.

mod product;
mod reflect;
mod rough;
mod substitute;
#[cfg(test)]
mod tests;
mod thin;
mod view;

pub use product::add_product;
pub use reflect::{BLOCK, update_and_multiply};
pub use rough::add_rough_product;
pub use substitute::{Triangle, substitute};
pub use view::{View, ViewMut, aligned};
