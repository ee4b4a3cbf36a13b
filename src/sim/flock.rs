//! Many runs of one world, stepped together.
