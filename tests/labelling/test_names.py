import pytest

from marine_perception.errors import InputError
from marine_perception.labelling.names import Row, read_names, write_names

HEAD = "track,class,vessel,time_s,x_m,y_m"
PLACE = {"time_s": 100.5, "x_m": -3.25, "y_m": 7.0}


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "names.csv").write_bytes(text.encode(encoding))
    return [(row.track, row.kind, row.vessel, row.numbers) for row in read_names(tmp_path / "names.csv")]


@pytest.mark.parametrize(
    "text",
    [
        f"{HEAD}\n3,sphere_buoy,a,100.5,-3.25,7\n4,,a,1,2,3\n",
        f"\ufeff{HEAD}\r\n3,sphere_buoy,a,100.5,-3.25,7\r\n,,,,,\r\n",
        'sep=;\n"Track";"Class";Vessel;Time (s);X;Y (m);Notes\n3;Sphere buoy;a;100,5;-3,25;7,00;"a;\nb"',
        "Day 1, am\n\ny_m\tx_m\ttime_s\tvessel\tclass\ttrack\n7\t\u22123.25\t100.5\t a \tSPHERE-BUOY \t3.0\n# done\n",
    ],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == [("3", "sphere_buoy", "a", PLACE)]


def test_a_guess_is_no_name_and_the_file_is_never_replaced(tmp_path):
    path = tmp_path / "names.csv"
    write_names(path, [Row("1", "", "a", PLACE, "boat"), Row("2", "shore", "a", PLACE, "boat")])
    assert [(row.track, row.kind) for row in read_names(path)] == [("2", "shore")]
    with pytest.raises(FileExistsError):
        write_names(path, [])


def test_a_class_holds_for_every_row_of_its_track(tmp_path):
    assert [row[1] for row in read(tmp_path, f"{HEAD}\n3,,a,1,2,3\n3,boat,a,4,5,6\n")] == ["boat", "boat"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("track,class\n1,shpere_bouy", "line 2.*Did you mean sphere_buoy"),
        ("track,class\n1,buoy", "sphere_buoy or cylinder_buoy"),
        ("track,class\n1,boat\n1,shore", "line 3 calls track 1 shore, but .*line 2"),
        ("track,class,format_version\n1,boat,2", "format_version 2"),
        ("track,class,radius_m\n1,boat,2", "has no time_s"),
        (f"{HEAD}\n1,boat,a,1,2,", "has no y_m"),
        (f"{HEAD}\n1,boat,a,1,2,5,3", "more cells"),
        (f'{HEAD}\n1,boat,a,"1,234",2,3', "decimals or thousands"),
        (f"{HEAD}\n1,boat,a,1,nan,3", "x_m is nan"),
        (f'{HEAD}\n1,"boat,a,1,2,3\n2,boat,a,1,2,3', "quotation mark"),
        ("1,boat", "headings"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
