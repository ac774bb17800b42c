//! CSV files of tracks.

use super::*;
use crate::import::track;
use crate::model::Coordinates;

/// The time, east and north of each point with this id, and the notes.
fn points(text: &str, keys: &str, id: &str) -> (Vec<[f64; 3]>, String) {
    let read = track::read("walk.csv", text, &options(keys));
    let (file, notes) = read.unwrap_or_else(|error| panic!("{error}"));
    let point = |&(at, place): &(f64, Coordinates)| match place {
        Coordinates::Plane(own) => [at, own.x, own.y],
        Coordinates::Globe(own) => [at, own.lon, own.lat],
    };
    (file.tracks[id].iter().map(point).collect(), notes.join("\n"))
}

#[test]
fn spellings_give_the_same_points() {
    for (text, keys) in [
        ("time,x,y\n0,-1500,20\n90,250,-30\n", ""),
        ("Y;X (km);Time (min)\n20;-1,5;2\n-30;0,25;3,5\n", ""),
        ("t,pos_x,pos_y\n1.5 min,250 m,-30 m\n0,-1.5 km,20 m\n0,-1.5 km,20 m\n", ""),
        ("time,x,y\ns,km,m\n0,-1.5,20\n90,0.25,-30\n", ""),
        ("id,date,time,x,y\n1,2024-03-14,23:59:00,-1500,20\n2,2024-03-15,00:00:30,250,-30\n", ""),
        ("time,x,y,duration,wait_time\n0,-1500,20,00:05:00,4\n90,250,-30,00:01:00,2\n", ""),
        ("epoch,x,y\n1710403200000,-1500,20\n1710403230000,,\n1710403290000,250,-30\n", ""),
        ("a,0,-1500,20\nb,90000,250,-30\n", "columns = ['-', 'time', 'x', 'y']\ntime_unit = 'ms'"),
    ] {
        assert_eq!(
            points(text, keys, "").0,
            [[0.0, -1500.0, 20.0], [90.0, 250.0, -30.0]],
            "{text}"
        );
    }
}

#[test]
fn points_without_times_are_numbered() {
    for text in [
        "Latitude,Longitude\n-41.2865, 174.7762\nn/a,n/a\n-41.290, 174.780\n\n\n",
        "lat;long\n-;\n41,2865° S;174,7762° E\n-;-\n-41,290;174,780\n",
    ] {
        assert_eq!(points(text, "", "").0, [[0.0, 174.7762, -41.2865], [2.0, 174.78, -41.29]]);
    }
    let stays = points("x,y,duration\n0,0,00:05:00\n9,9,00:01:00\n", "", "");
    assert_eq!(stays, (vec![[0.0; 3], [1.0, 9.0, 9.0]], "ignored columns: duration".into()));
    let below_zero = points("x,y\n-1 km,-5 m\n-2 km,-6 m\n", "", "").0;
    assert_eq!(below_zero, [[0.0, -1000.0, -5.0], [1.0, -2000.0, -6.0]]);
}

#[test]
fn devices_in_one_file_share_its_clock() {
    let (second, notes) = points(WALKS, "id = 7", "8");
    assert_eq!(second, [[5.0, 174.78, -41.29], [90.0, 174.7705, -41.2801]]);
    assert_eq!(notes, "ignored columns: speed_ms");
}

#[test]
fn what_could_mean_two_things_is_refused() {
    for (text, keys, words) in [
        (WALKS, "", "walk.csv:3|2 devices|`User`|id = \"7\""),
        ("0,1,2\n5,3,4\n", "", "no header|columns = "),
        ("time,east,north\n0,1,2\n", "", "no columns are headed|time, east, north"),
        ("t,lat,lon\n0,174.7,-41.2\n", "", "swapped|[\"t\", \"lon\", \"lat\"]"),
        ("t,lat,lon,x,y\n0,1,2,3,4\n", "", "any of lat, lon, x, y"),
        ("t,sim_time,x,y\n0,1,2,3\n", "", "time_column = 1"),
        ("t,cab,x,y\n0,a,1,2\n0,b,3,4\n", "", "walk.csv:3|line 2|head their column `id`"),
        ("user,trip,x,y\n1,1,0,0\n1,2,5,5\n2,2,9,9\n", "id = 1", "any of user, trip"),
        ("t,x,y\nTotal,1,2\n", "", "no rows of data"),
        ("t,x,y\n0,1,2\n", "id = 1", "no column of ids"),
        ("t,x,y\n0,1,2\n1,,4\n", "", "walk.csv:3|only one of its two"),
        ("t,x,y\n0,1,2\n9e6,3,4\n", "", "limit of 50 days"),
        ("t;x;y\n0;1,500;2\n", "", "ambiguous|decimal"),
    ] {
        let error = track::read("walk.csv", text, &options(keys)).expect_err(text);
        says(&error.to_string(), &Vec::from_iter(words.split('|')));
    }
}
