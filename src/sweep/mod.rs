//! Many runs of one world, over settings and seeds.
