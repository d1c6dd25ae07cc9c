//! Makes the session that the command line describes.

use mrsql_executor::cluster::Spark;
use mrsql_executor::{Dialect, Error, Result, Session};

use crate::allocator;
use crate::args::{Args, DialectName};

/// A session with the settings and variables of the options. It has started nothing yet.
pub fn session(args: &Args) -> Result<Session> {
    let mut session = Session::new();
    session.on_memory_limit(allocator::suit);
    let settings = [
        ("threads", &args.threads),
        ("memory_limit", &args.memory_limit),
        ("temp_dir", &args.temp_dir),
    ];
    for (name, value) in settings {
        if let Some(value) = value {
            session.set(name, value)?;
        }
    }
    if let DialectName::Hive = args.dialect {
        session.set_dialect(Dialect::Hive);
        for (name, value) in std::env::vars_os() {
            session.set_variable(&format!("env:{}", name.display()), &value.to_string_lossy());
        }
    }
    for (name, value) in &args.hiveconf {
        session.set_hive_key(name, value)?;
    }
    for (name, value) in &args.var {
        session.set_variable(name, value);
    }
    if let Some(folder) = &args.warehouse {
        session.use_warehouse(folder)?;
    }
    Ok(session)
}

/// Starts Spark, if it is wanted, and hands it the files for programs.
pub fn connect(session: &mut Session, args: &Args) -> Result<()> {
    if let Some(master) = &args.master
        && !args.check
    {
        let program = std::env::current_exe().map_err(Error::io("the mrsql binary"))?;
        let spark = Spark::start(master, &args.conf, &program)?;
        let place = format!("{} {}", spark.application_id(), spark.tracking_url());
        eprintln!("Spark application {}", place.trim_end());
        session.use_cluster(spark);
    }
    for file in &args.file {
        session.add_program_file(file)?;
    }
    Ok(())
}
