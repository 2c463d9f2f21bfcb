import subprocess
import sys

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tamis.database.engine import reading
from tamis.database.schema import Base
from tamis.pools.search import is_modelled


def test_the_migrations_build_the_schema_that_the_models_describe(site):
    with reading() as db:
        context = MigrationContext.configure(db.connection(), opts={"include_name": is_modelled})
        assert compare_metadata(context, Base.metadata) == []


def test_the_web_process_imports_no_heavy_library():
    script = (
        "import sys, tamis.cli.main, tamis_workers.embedded, tamis.web.app as web;"
        "web.create_app();"
        "heavy = {'torch', 'transformers', 'sklearn', 'scipy', 'pyarrow', 'httpx'};"
        "print(*heavy & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
