"""Published classification systems, each a short recipe of registered features and experts."""
