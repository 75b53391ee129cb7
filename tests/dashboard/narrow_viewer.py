"""An auth manager under which the viewer may read only the DAG `open`."""

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager


class NarrowViewer(SimpleAuthManager):
    def is_authorized_dag(self, *, method, user, details=None, **more):
        if user.get_name() == "viewer" and details and details.id not in (None, "open"):
            return False
        return super().is_authorized_dag(method=method, user=user, details=details, **more)
