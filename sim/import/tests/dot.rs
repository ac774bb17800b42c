//! DOT as Graphviz reads it.
