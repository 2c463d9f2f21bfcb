import subprocess
import sys

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tamis.database.engine import reading
from tamis.database.schema import Base


def test_the_migrations_build_the_schema_that_the_models_describe(site):
    with reading() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), Base.metadata) == []


def test_the_web_process_imports_no_heavy_library():
    script = (
        "import sys, tamis.cli.main, tamis_workers.embedded, tamis.web.app as web;"
        "web.create_app();"
        "print(*{'torch', 'transformers', 'sklearn', 'scipy', 'pyarrow'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
