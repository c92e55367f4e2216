"""The public functions and the `Index`. Only this package joins the others."""
