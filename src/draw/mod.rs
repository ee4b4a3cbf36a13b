//! Turns a running world into pictures.
