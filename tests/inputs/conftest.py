import pytest


@pytest.fixture
def write(tmp_path):
    """Save text exactly as given, line ends included."""

    def save(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


@pytest.fixture
def sheet(write):
    return write("sheet.csv", "sample_id,condition\nT1,tumour\nT2,tumour\nN1,normal\nN2,normal\n")


@pytest.fixture
def matrix(write):
    return write("matrix.csv", "feature_id,N1,N2,T1,T2\nc1,1,2,3,4\nc2,5,0,7,8\n")
