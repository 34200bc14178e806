from app.store.export import export_labels


def exported(db, library, form):
    return b"".join(export_labels(db, library, form))
